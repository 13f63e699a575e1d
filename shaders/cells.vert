// One instance for each patch of cells: a parallelogram on the screen.

layout(location = 0) in vec3 origin_and_brightness;
layout(location = 1) in vec4 across_and_down;
layout(location = 2) in ivec3 first_element;
layout(location = 3) in ivec4 counts_and_axes;

uniform vec2 screen_size;

out vec2 place;  // In cells from the patch's corner.
flat out ivec3 first;
flat out ivec3 column_step;
flat out ivec3 row_step;
flat out ivec2 counts;
flat out vec2 cell_pixels;
flat out float brightness;

void main() {
  counts = counts_and_axes.xy;
  place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * vec2(counts);
  first = first_element;
  column_step = ivec3(equal(ivec3(0, 1, 2), ivec3(counts_and_axes.z)));
  row_step = ivec3(equal(ivec3(0, 1, 2), ivec3(counts_and_axes.w)));
  cell_pixels = vec2(length(across_and_down.xy), length(across_and_down.zw));
  brightness = origin_and_brightness.z;

  vec2 pixel = origin_and_brightness.xy + place.x * across_and_down.xy + place.y * across_and_down.zw;
  gl_Position = vec4((pixel / screen_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
