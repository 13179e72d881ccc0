"""Fast, exact kernel machines."""
