"""The one loop that answers and grades, and the one place where money is spent."""
