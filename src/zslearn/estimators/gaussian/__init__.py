"""The closed-form model: `Statistics` of rows, a tuned `Choice`, then a `GaussianModel`."""
