"""Record linkage of a survey file to a census file."""
