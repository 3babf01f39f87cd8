"""What the openai and anthropic SDKs share. One generator, Stainless, made both."""
