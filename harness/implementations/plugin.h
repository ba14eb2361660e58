#pragma once

#include <memory>

#include "tosavec/core/formats/files.h"
#include "tosavec/harness/implementations/implementation.h"

namespace tosavec {

/// A shared library with the interface of tosavec_plugin.h. Throws Error if it cannot be loaded.
std::unique_ptr<Implementation> make_plugin(std::string name, const Path& library,
                                            const ImplementationOptions& options);

/// An attribute as tosavec_attribute::numbers holds it.
std::vector<double> numbers_of(const Attributes& attrs, const AttributeField& field);

}  // namespace tosavec
