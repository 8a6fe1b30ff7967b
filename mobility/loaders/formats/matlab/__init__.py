"""MAT files of every version, and the Reality Mining study in one."""
