// Owners of OpenGL's objects. A context must be current while they live.
#pragma once

#include <glad/gl.h>

#include <initializer_list>
#include <string_view>

namespace stridescope::ui {

class GlObject {
 public:
  static GlObject buffer() { return {glGenBuffers, glDeleteBuffers}; }
  static GlObject texture() { return {glGenTextures, glDeleteTextures}; }
  static GlObject vertex_array() { return {glGenVertexArrays, glDeleteVertexArrays}; }
  static GlObject framebuffer() { return {glGenFramebuffers, glDeleteFramebuffers}; }
  static GlObject renderbuffer() { return {glGenRenderbuffers, glDeleteRenderbuffers}; }

  GlObject(const GlObject&) = delete;
  GlObject& operator=(const GlObject&) = delete;
  ~GlObject() { destroy_(1, &name_); }

  [[nodiscard]] GLuint name() const { return name_; }

 private:
  GlObject(PFNGLGENBUFFERSPROC create, PFNGLDELETEBUFFERSPROC destroy) : destroy_(destroy) {
    create(1, &name_);
  }

  GLuint name_ = 0;
  PFNGLDELETEBUFFERSPROC destroy_;
};

class GlProgram {
 public:
  // Each stage is its parts joined, under a version line. Throws UserError with the driver's log.
  GlProgram(std::initializer_list<std::string_view> vertex, std::initializer_list<std::string_view> fragment);
  GlProgram(const GlProgram&) = delete;
  GlProgram& operator=(const GlProgram&) = delete;
  ~GlProgram() { glDeleteProgram(name_); }

  void use() const { glUseProgram(name_); }
  [[nodiscard]] GLint uniform(const char* name) const { return glGetUniformLocation(name_, name); }

 private:
  GLuint name_;
};

}  // namespace stridescope::ui
