"""What `sihwang doctor` checks."""
