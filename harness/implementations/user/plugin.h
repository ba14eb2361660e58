#pragma once

#include "tosavec/core/formats/files.h"
#include "tosavec/harness/implementations/implementation.h"

namespace tosavec {

/// A shared library with the interface of tosavec_plugin.h, called in this process. Throws Error if
/// it cannot be loaded.
std::unique_ptr<Implementation> load_plugin(const Side& side, const Path& library);

/// The first argument with which the command hosts a plugin for another tosavec.
inline constexpr const char* kPluginHost = "--host-plugin";

/// Loads the library, and answers requests on standard input until that ends. Throws Error.
void host_plugin(const Path& library);

/// An attribute as tosavec_attribute::numbers holds it.
std::vector<double> numbers_of(const Attributes& attrs, const AttributeField& field);

}  // namespace tosavec
