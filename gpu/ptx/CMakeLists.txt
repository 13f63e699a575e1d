stridescope_library(stridescope_ptx PUBLIC stridescope_model PRIVATE stridescope_source)
# Relocatable code keeps the functions that nothing in the file calls.
stridescope_embed_ptx(stridescope_ptx stridescope::ptx routines_ptx wide/routines/routines.cu -rdc=true)
