"""What a person's answers to a random sample prove about a result."""
