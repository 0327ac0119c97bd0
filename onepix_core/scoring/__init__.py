"""Images in, answers out: plain, windowed, or with gradients."""
