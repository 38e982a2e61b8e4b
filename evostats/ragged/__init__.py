"""Arrays that look like a rectangle, and whose padding does not exist.

Everything rests on one convention. A *block* stands for a larger *window* of an array: along each
axis, its last slice repeats to the window's end. One slice of NaN thus stands for any amount of
padding, and one value for a best so far that is carried past a run's end.

- `blocks`: that convention.
- `parts`: what an array is made of. A part reads the block of any window, and cuts a window into
  *tiles* whose blocks are small and hold little padding.
- `walk`: calling a function tile by tile. Every measure and reduction goes through it.
- `indexing`, `functions` and `array`: NumPy's interface, by which xarray holds such an array.
- `building` and `packing`: from runs and rows, and to and from files.
"""
