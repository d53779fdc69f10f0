"""Programs in sandboxes: the profile that a person writes, and the job that it becomes."""
