"""Reading whatever a function or an SDK returns into a `Reply`, and writing redactions back."""
