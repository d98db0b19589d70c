"""`zslearn label`: a pile, the labels given so far, the model that follows them, and the page."""
