"""The closed-form model: `Statistics` of rows, tuned `Hyperparameters`, then a `GaussianModel`."""
