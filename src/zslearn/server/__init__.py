"""HTTP: `serve` answers with a saved model, and `labelling` is the page that makes one."""
