"""What the methods share: validation, tuning, heads, calibration and replay."""
