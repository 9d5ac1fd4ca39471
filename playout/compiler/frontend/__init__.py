"""The third pass: from simplified functions to routines, learning their types on the way."""
