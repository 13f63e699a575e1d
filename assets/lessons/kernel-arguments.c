#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

static const char* source =
    "kernel void square(global const int* in, global int* out) {\n"
    "  int i = get_global_id(0);\n"
    "  out[i] = in[i] * in[i];\n"
    "}\n";

int main(void) {
  cl_device_type type = CL_DEVICE_TYPE_DEFAULT;
  cl_context context = clCreateContextFromType(NULL, type, NULL, NULL, NULL);
  cl_device_id device;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program =
      clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "square", NULL);

  int host[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  size_t bytes = sizeof host;
  cl_mem in =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL);
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), (void*)&in);
  clSetKernelArg(kernel, 1, sizeof(cl_mem), (void*)buffer);

  size_t items = 8;
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
  printf("7 times 7 is %d\n", host[7]);
  clReleaseMemObject(in);
  clReleaseMemObject(buffer);
  return 0;
}
