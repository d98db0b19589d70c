"""Class tables, examples, prediction and the model file. Needs only numpy."""
