"""What methods are built from: statistics, scaling, validation, calibration and memory, in numpy."""
