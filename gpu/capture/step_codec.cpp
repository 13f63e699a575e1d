#include "gpu/capture/step_codec.h"

#include <utility>

#include "gpu/capture/wire_forms.h"

namespace stridescope {

// These lists, the order of enumerators and the order of Action's kinds are the format of saved captures.

template <>
inline constexpr auto wire_form<ScalarKind> = ScalarKind::bfloat;
template <>
inline constexpr auto wire_form<BufferKind> = BufferKind::texture;
template <>
inline constexpr auto wire_form<CopyForm> = CopyForm::slices;
template <>
inline constexpr auto wire_form<Code> = Code::async_race;
template <>
inline constexpr auto wire_form<Cause> = Cause::missing_wait;
template <>
inline constexpr auto wire_form<Severity> = Severity::note;

template <>
inline constexpr std::tuple wire_form<Layout>{&Layout::offset_bytes, &Layout::element_bytes, &Layout::extent,
                                              &Layout::stride_bytes};
template <>
inline constexpr std::tuple wire_form<ElementType>{&ElementType::name, &ElementType::kind,
                                                   &ElementType::scalar_bytes, &ElementType::channels};
template <>
inline constexpr std::tuple wire_form<SourceFile>{&SourceFile::name, &SourceFile::compiled_as,
                                                  &SourceFile::text};
template <>
inline constexpr std::tuple wire_form<ThreadPlace>{&ThreadPlace::block, &ThreadPlace::thread};
template <>
inline constexpr std::tuple wire_form<RelatedLine>{&RelatedLine::where, &RelatedLine::role};
template <>
inline constexpr std::tuple wire_form<Finding>{
    &Finding::code,         &Finding::severity,     &Finding::cause,     &Finding::where,
    &Finding::related,      &Finding::buffer,       &Finding::buffer_id, &Finding::count,
    &Finding::first_thread, &Finding::offset_bytes, &Finding::ranges,    &Finding::message,
    &Finding::first,        &Finding::explanation,  &Finding::hint,      &Finding::used_stride_bytes,
    &Finding::allocated_at};
template <>
inline constexpr std::tuple wire_form<LoadModule::Placement>{&LoadModule::Placement::symbol,
                                                             &LoadModule::Placement::address};
template <>
inline constexpr std::tuple wire_form<LoadModule>{&LoadModule::ptx, &LoadModule::sources,
                                                  &LoadModule::placements};
template <>
inline constexpr auto wire_form<TextureMemory> = TextureMemory::array;
template <>
inline constexpr auto wire_form<AddressMode> = AddressMode::border;
template <>
inline constexpr std::tuple wire_form<Texture>{
    &Texture::memory,       &Texture::address,       &Texture::texel,      &Texture::extent,
    &Texture::pitch_bytes,  &Texture::address_modes, &Texture::filters,    &Texture::normalised,
    &Texture::reads_floats, &Texture::border,        &Texture::is_surface, &Texture::channel_order};
template <>
inline constexpr std::tuple wire_form<Allocate>{&Allocate::name,       &Allocate::kind,
                                                &Allocate::layout,     &Allocate::type,
                                                &Allocate::type_known, &Allocate::variable_address,
                                                &Allocate::is_guessed, &Allocate::texture};
template <>
inline constexpr std::tuple wire_form<DescribeSymbol>{&DescribeSymbol::address, &DescribeSymbol::name,
                                                      &DescribeSymbol::layout, &DescribeSymbol::type};
template <>
inline constexpr std::tuple wire_form<Free>{&Free::address};
template <>
inline constexpr std::tuple wire_form<CopySide>{&CopySide::address, &CopySide::pitch_bytes,
                                                &CopySide::slice_pitch_bytes, &CopySide::host_block};
template <>
inline constexpr std::tuple wire_form<Copy>{&Copy::form, &Copy::from, &Copy::to, &Copy::extent,
                                            &Copy::uploaded};
template <>
inline constexpr std::tuple wire_form<Fill>{&Fill::form, &Fill::to, &Fill::extent, &Fill::value};
template <>
inline constexpr std::tuple wire_form<HostWrite>{&HostWrite::address, &HostWrite::bytes};
template <>
inline constexpr std::tuple wire_form<Launch>{&Launch::module,
                                              &Launch::kernel,
                                              &Launch::shape,
                                              &Launch::arguments,
                                              &Launch::shared_limit_bytes,
                                              &Launch::heap_limit_bytes,
                                              &Launch::stack_limit_bytes,
                                              &Launch::grid_workspace,
                                              &Launch::global_offset,
                                              &Launch::dimensions};
template <>
inline constexpr std::tuple wire_form<Verify>{&Verify::address,  &Verify::is_output, &Verify::wanted,
                                              &Verify::expected, &Verify::tolerance, &Verify::read_flat};
template <>
inline constexpr std::tuple wire_form<Report>{&Report::finding};
template <>
inline constexpr std::tuple wire_form<Unchecked>{&Unchecked::where, &Unchecked::what, &Unchecked::why};
template <>
inline constexpr std::tuple wire_form<NoteUnchecked>{&NoteUnchecked::part, &NoteUnchecked::changed_run};
template <>
inline constexpr auto wire_form<OrderKind> = OrderKind::leave_callback;
template <>
inline constexpr std::tuple wire_form<Order>{&Order::kind, &Order::event, &Order::name, &Order::is_implied};
template <>
inline constexpr std::tuple wire_form<HostAccess>{&HostAccess::address, &HostAccess::size_bytes,
                                                  &HostAccess::writes};
template <>
inline constexpr auto wire_form<ParameterPart::Kind> = ParameterPart::Kind::pointer;
template <>
inline constexpr std::tuple wire_form<RecordMember>{&RecordMember::name, &RecordMember::offset_bytes,
                                                    &RecordMember::size_bytes, &RecordMember::count};
template <>
inline constexpr std::tuple wire_form<ParameterPart>{
    &ParameterPart::name,           &ParameterPart::kind,          &ParameterPart::offset_bytes,
    &ParameterPart::size_bytes,     &ParameterPart::pointee_bytes, &ParameterPart::pointee_name,
    &ParameterPart::pointee_members};
template <>
inline constexpr auto wire_form<ViewDeclaration::Scope> = ViewDeclaration::Scope::none;
template <>
inline constexpr std::tuple wire_form<ViewDeclaration>{&ViewDeclaration::text, &ViewDeclaration::where,
                                                       &ViewDeclaration::scope};
template <>
inline constexpr std::tuple wire_form<DescribeKernel>{&DescribeKernel::module, &DescribeKernel::kernel,
                                                      &DescribeKernel::parts, &DescribeKernel::views};
template <>
inline constexpr std::tuple wire_form<HostPointer>{&HostPointer::member, &HostPointer::offset_bytes,
                                                   &HostPointer::value};
template <>
inline constexpr std::tuple wire_form<HostObject>{&HostObject::name, &HostObject::type, &HostObject::address,
                                                  &HostObject::size_bytes, &HostObject::pointers};
template <>
inline constexpr std::tuple wire_form<HostMemory>{&HostMemory::call, &HostMemory::handed,
                                                  &HostMemory::objects};
template <>
inline constexpr std::tuple wire_form<Step>{&Step::action, &Step::path, &Step::stream, &Step::host_waits,
                                            &Step::host};
template <>
inline constexpr std::tuple wire_form<ProgramOutcome>{
    &ProgramOutcome::exit_status, &ProgramOutcome::standard_output, &ProgramOutcome::standard_error};
template <>
inline constexpr auto wire_form<Dialect> = Dialect::numba;
template <>
inline constexpr std::tuple wire_form<RunOrigin>{
    &RunOrigin::is_program, &RunOrigin::cut_short,        &RunOrigin::program, &RunOrigin::sources,
    &RunOrigin::remarks,    &RunOrigin::ignores_comments, &RunOrigin::dialect};

EncodedStep encode_step(const Step& step) {
  WireWriter writer;
  writer.put(step);
  return {std::move(writer.bytes), std::move(writer.blobs)};
}

Bytes encode_origin(const RunOrigin& origin) { return to_wire(origin); }

Step decode_step(const EncodedStep& encoded) {
  return WireReader(encoded.fields, encoded.blobs).whole<Step>();
}

RunOrigin decode_origin(const Bytes& bytes) { return WireReader(bytes).whole<RunOrigin>(); }

}  // namespace stridescope
