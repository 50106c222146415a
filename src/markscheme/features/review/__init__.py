"""`markscheme review`: a person marks a blind sample, which corrects the judges' score."""
