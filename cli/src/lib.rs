//! Internal to hexzero: arguments, settings, commands and the progress display.
