"""Where trials are played: one file for each of joblib's back ends, on one small base."""
