"""Each step of the pipeline: its logic and its retry policy. Every task is safe to run twice."""
