"""google-genai."""
