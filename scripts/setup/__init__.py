"""Sets up libtorch, the release build and the test tools. docs/setup.md is the manual."""
