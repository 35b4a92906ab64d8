// cuDNN's convolution that also adds and rectifies, with the gradient that libtorch does not give it.

#include "guarded.h"

#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/cudnn_convolution_add_relu.h>
#include <ATen/ops/cudnn_convolution_relu.h>
#include <ATen/ops/threshold_backward.h>
#include <torch/csrc/autograd/custom_function.h>

namespace {

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr std::array<int64_t, 2> ONE{1, 1}, ZERO{0, 0};

struct Fused : torch::autograd::Function<Fused> {
  static Tensor forward(AutogradContext *context, const Tensor &x, const Tensor &kernel,
                        const Tensor &bias, const std::optional<Tensor> &added, int64_t columns) {
    std::array<int64_t, 2> padding{1, columns};
    Tensor y = added
                   ? at::cudnn_convolution_add_relu(x, kernel, *added, 1, bias, ONE, padding, ONE, 1)
                   : at::cudnn_convolution_relu(x, kernel, bias, ONE, padding, ONE, 1);
    context->save_for_backward({x, kernel, y});
    context->saved_data["columns"] = columns;
    context->saved_data["adds"] = added.has_value();
    return y;
  }

  static variable_list backward(AutogradContext *context, variable_list slopes) {
    auto saved = context->get_saved_variables();
    const Tensor &x = saved[0], &kernel = saved[1], &y = saved[2];
    std::array<int64_t, 2> padding{1, context->saved_data["columns"].toInt()};
    Tensor of_sum = at::threshold_backward(slopes[0], y, 0);
    auto [of_x, of_kernel, of_bias] =
        at::convolution_backward(of_sum, x, kernel, at::IntArrayRef{kernel.size(0)}, ONE, padding,
                                 ONE, false, ZERO, 1, {context->needs_input_grad(0), true, true});
    return {of_x, of_kernel, of_bias, context->saved_data["adds"].toBool() ? of_sum : Tensor(), {}};
  }
};

} // namespace

// `added` may be null. Rows are padded by one, and columns by `columns`.
extern "C" const char *hz_fused_convolution(const Tensor *x, const Tensor *kernel,
                                            const Tensor *bias, const Tensor *added,
                                            int64_t columns, Tensor **y) {
  return guarded([&] {
    auto term = added ? std::optional(*added) : std::nullopt;
    *y = new Tensor(Fused::apply(*x, *kernel, *bias, term, columns));
  });
}
