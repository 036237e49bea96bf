"""How accurate a linkage is: by the model, by an audit sample, or against a truth file."""
