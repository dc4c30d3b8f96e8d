"""Anyone's model on anyone's test set."""
