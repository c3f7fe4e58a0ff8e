# If Git LFS says "Hook already exists", all is well: its filters are installed, and this hook
# uploads its files. Do not run `git lfs update --force`, which would remove the gate.
