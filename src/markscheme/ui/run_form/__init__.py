"""The parts of the Run page. Each draws its controls, and returns the flags that the user has set."""
