#pragma once
namespace twinptx::emulator {
struct Shadow {};
}  // namespace twinptx::emulator
