// Compiles only if our account of XLA's binary interface agrees with XLA's own header.
#include "client/python/native/xla_abi.h"

#include <xla/ffi/api/c_api.h>

#define EQUAL(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours);
#define FIELD(ours, our_field, theirs, their_field)                                                \
  EQUAL(offsetof(ours, our_field), offsetof(XLA_FFI_##theirs, their_field))                        \
  EQUAL(sizeof((ours *)0)->our_field, sizeof((XLA_FFI_##theirs *)0)->their_field)
#define WHOLE(ours, theirs) EQUAL(sizeof(ours), sizeof(XLA_FFI_##theirs))

EQUAL(XLA_MAJOR, XLA_FFI_API_MAJOR)
EQUAL(XLA_ASKS_FOR_METADATA, XLA_FFI_Extension_Metadata)
EQUAL(XLA_ARRAY_ATTRIBUTE, XLA_FFI_AttrType_ARRAY)
EQUAL(XLA_INT64, XLA_FFI_DataType_S64)
EQUAL(XLA_INTERNAL, XLA_FFI_Error_Code_INTERNAL)

WHOLE(xla_version, Api_Version)
FIELD(xla_version, major, Api_Version, major_version)
FIELD(xla_version, minor, Api_Version, minor_version)
FIELD(xla_metadata, version, Metadata, api_version)
FIELD(xla_metadata, traits, Metadata, traits)
FIELD(xla_question, kind, Metadata_Extension, extension_base.type)
FIELD(xla_question, metadata, Metadata_Extension, metadata)

WHOLE(xla_failure, Error_Create_Args)
FIELD(xla_failure, message, Error_Create_Args, message)
FIELD(xla_failure, code, Error_Create_Args, errc)
WHOLE(xla_stream_query, Stream_Get_Args)
FIELD(xla_stream_query, context, Stream_Get_Args, ctx)
FIELD(xla_stream_query, stream, Stream_Get_Args, stream)
WHOLE(xla_device_query, DeviceOrdinal_Get_Args)
FIELD(xla_device_query, context, DeviceOrdinal_Get_Args, ctx)
FIELD(xla_device_query, ordinal, DeviceOrdinal_Get_Args, device_ordinal)
FIELD(xla_functions, version, Api, api_version)
FIELD(xla_functions, make_error, Api, XLA_FFI_Error_Create)
FIELD(xla_functions, get_stream, Api, XLA_FFI_Stream_Get)
FIELD(xla_functions, get_device, Api, XLA_FFI_DeviceOrdinal_Get)

FIELD(xla_buffer, type, Buffer, dtype)
FIELD(xla_buffer, data, Buffer, data)
FIELD(xla_array, type, Array, dtype)
FIELD(xla_array, count, Array, size)
FIELD(xla_array, data, Array, data)

FIELD(xla_frame, head.extension, CallFrame, extension_start)
FIELD(xla_frame, functions, CallFrame, api)
FIELD(xla_frame, context, CallFrame, ctx)
FIELD(xla_frame, inputs.count, CallFrame, args.size)
FIELD(xla_frame, inputs.items, CallFrame, args.args)
FIELD(xla_frame, outputs.count, CallFrame, rets.size)
FIELD(xla_frame, outputs.items, CallFrame, rets.rets)
FIELD(xla_frame, attributes.count, CallFrame, attrs.size)
FIELD(xla_frame, attributes.kinds, CallFrame, attrs.types)
FIELD(xla_frame, attributes.items, CallFrame, attrs.attrs)
