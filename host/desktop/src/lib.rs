//! Sees the screen and drives other programs.
