"""Planning under real-life limits."""
