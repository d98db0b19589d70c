"""One file a method. `zslearn.catalog` lists them."""
