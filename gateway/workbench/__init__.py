"""What a policy author can find out without a server: tests, explanations, proofs and what-ifs."""
