"""Send what a user's code writes to a scratch folder, where that code can read it back."""
