"""All of guardhook's HTTP. httpx is imported here alone, on first use."""
