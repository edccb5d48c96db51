#include "model/findings/undefined_behaviour.h"

#include <cassert>
#include <filesystem>

namespace twinptx::findings {
namespace {

std::string operand_text(const CheckedOperand& operand) {
  return operand.value.empty() ? "a value" : operand.value;
}

std::string overflow_hint(const FailedCheck& check) {
  const auto* const or_wrap = "; if it is meant to wrap round, compute it in an unsigned type";
  if (check.left.bits > 32) {
    return std::string("keep the operands smaller") + or_wrap;
  }
  if (check.operation == CheckedOperation::product) {
    return std::string(
               "widen an operand before the 32-bit product, as in (long long)a * b, and "
               "keep the result in a 64-bit type") +
           or_wrap;
  }
  return std::string("widen an operand to long long first, and keep the result in a 64-bit type") +
         or_wrap;
}

Sentences overflow_sentences(const FailedCheck& check, std::string_view sign) {
  auto expression =
      fmt::format("{} {} {}", operand_text(check.left), sign, operand_text(check.right));
  if (check.operation == CheckedOperation::negation) {
    expression = fmt::format("-({})", operand_text(check.left));
  }
  return {.message = fmt::format("signed overflow: {} does not fit the {} bits of `{}`", expression,
                                 check.left.bits, check.left.type),
          .hint = overflow_hint(check)};
}

Sentences shift_sentences(const FailedCheck& check) {
  const auto& [type, bits, value] = check.left;
  if (check.right.value.starts_with('-')) {
    return {.message = fmt::format("shift by a negative count, {}", check.right.value),
            .hint = "shift the other way when the count is negative"};
  }
  auto hint = fmt::format("treat a count of {0} or more apart, as in `n < {0} ? x << n : 0`", bits);
  if (bits <= 32) {
    hint += ", or shift a 64-bit value, as in 1ull << n";
  }
  return {.message = fmt::format("shift past the width: by {}, and `{}` has {} bits",
                                 operand_text(check.right), type, bits),
          .hint = hint};
}

Sentences operation_sentences(const FailedCheck& check) {
  switch (check.operation) {
    case CheckedOperation::addition:
      return overflow_sentences(check, "+");
    case CheckedOperation::subtraction:
    case CheckedOperation::negation:
      return overflow_sentences(check, "-");
    case CheckedOperation::product:
      return overflow_sentences(check, "*");
    case CheckedOperation::division:
      if (cause_of(check) == Cause::signed_overflow) {
        return overflow_sentences(check, "/");
      }
      return {.message = "integer division by zero",
              .hint = "test the divisor first, also in threads whose result is not used"};
    case CheckedOperation::shift:
      return shift_sentences(check);
    case CheckedOperation::subscript:
      return {.message = fmt::format("index out of bounds: {} in an array of type `{}`",
                                     operand_text(check.right), check.left.type),
              .hint =
                  "guard the access, or make the array longer; an index may not run on into "
                  "the next member or row"};
    case CheckedOperation::conversion:
      return {.message = fmt::format("float out of range: {} is converted to `{}`, which cannot "
                                     "hold it",
                                     operand_text(check.left), check.right.type),
              .hint =
                  "clamp it first with fminf and fmaxf, or convert with an intrinsic that "
                  "saturates, such as __float2int_rz"};
    case CheckedOperation::load:
      return {.message = fmt::format("invalid bool: it holds {}, and not 0 or 1",
                                     operand_text(check.left)),
              .hint = "set it before it is read, or read it as unsigned char and compare with 0"};
    case CheckedOperation::assumption:
      return {.message = "false assumption: a built-in function is given what it rules out",
              .hint =
                  "correct the condition of __builtin_assume, or test for 0 before "
                  "__builtin_clz and __builtin_ctz"};
    case CheckedOperation::unreachable:
      return {.message = "false assumption: __builtin_unreachable() is reached",
              .hint = "handle this case, or end the kernel with __trap()"};
    case CheckedOperation::function_end:
      break;
  }
  return {.message = "missing return: this function ends without returning its value",
          .hint = "return a value on every path"};
}

std::string quoted_names(const Strings& variables) {
  Strings names;
  for (const auto& variable : variables) {
    names.push_back(fmt::format("`{}`", variable));
  }
  return prose_list(names);
}

Sentences unset_local_sentences(const Strings& variables) {
  auto subject = std::string("a local variable");
  if (variables.size() == 1) {
    subject = quoted_names(variables);
  } else if (!variables.empty()) {
    subject = "one of " + quoted_names(variables);
  }
  return {.message = fmt::format("uninitialised local: {} is read before it is set", subject),
          .hint =
              "give it a value where it is declared, as with `= {}`, even in threads whose "
              "value is not used"};
}

// For the kinds that no check shows.
Sentences unchecked_sentences(const Finding& finding, bool is_placed) {
  switch (finding.cause) {
    case Cause::strict_aliasing:
      return {.message = fmt::format("strict aliasing: {} accesses an object as another type",
                                     is_placed ? "this pointer cast" : "the kernel"),
              .hint =
                  "copy the bytes with memcpy, or convert a value with __float_as_uint and its "
                  "kin"};
    case Cause::signed_overflow:
      return {.message = "signed overflow: the results rest on an integer that does not fit",
              .hint =
                  "look at what the kernel passes to library functions, and widen it or make "
                  "it unsigned"};
    case Cause::restrict_overlap:
      return {.message = "restrict: memory behind a __restrict__ pointer changes by another way",
              .hint =
                  "drop __restrict__ from the pointers that may overlap, or pass separate "
                  "buffers"};
    case Cause::unsequenced:
      return {.message = "unsequenced: the result depends on an order that each compiler chooses",
              .hint = "change the variable in a statement of its own"};
    case Cause::dangling_local:
      return {.message = "dangling local: an address outlives its variable",
              .hint = "return the value, or let the caller own the variable"};
    default:
      assert(finding.cause == Cause::uninitialized_local);
      return unset_local_sentences(finding.variables);
  }
}

}  // namespace

Cause cause_of(const FailedCheck& check) {
  switch (check.operation) {
    case CheckedOperation::division:
      return check.right.value == "-1" ? Cause::signed_overflow : Cause::zero_division;
    case CheckedOperation::shift:
      return Cause::shift_width;
    case CheckedOperation::subscript:
      return Cause::array_index;
    case CheckedOperation::conversion:
      return Cause::float_range;
    case CheckedOperation::load:
      return Cause::invalid_bool;
    case CheckedOperation::assumption:
    case CheckedOperation::unreachable:
      return Cause::false_assumption;
    case CheckedOperation::function_end:
      return Cause::missing_return;
    default:
      return Cause::signed_overflow;
  }
}

Sentences describe(const FailedCheck& check) {
  auto sentences = operation_sentences(check);
  sentences.details.push_back("first in " + phrase(check.thread));
  return sentences;
}

Sentences describe(const ResultsDependOnFlag& results, const Finding& finding) {
  auto sentences = unchecked_sentences(finding, results.is_placed);
  if (results.cures) {
    sentences.details.push_back(fmt::format("built with {}, the variants agree", results.flag));
  } else {
    sentences.details.push_back(fmt::format("the results change under clang's {}", results.flag));
  }
  append(sentences.details, results.warnings);
  return sentences;
}

Sentences describe(const WarnedOf& warned, const Finding& finding) {
  auto sentences = unchecked_sentences(finding, true);
  sentences.details.push_back(warned.warning);
  return sentences;
}

std::string warning_text(std::string_view compiler, const Location& place, std::string_view text) {
  return fmt::format("{} warns at {}: {}", compiler, brief_place(place), text);
}

std::string brief_place(const Location& location) {
  return fmt::format("{}:{}", std::filesystem::path(location.file).filename().string(),
                     location.line);
}

}  // namespace twinptx::findings
