"""Special functions, samplers, factorings, fused cells and FakeQuant, against TensorFlow."""

import itertools
import unittest

import numpy as np
from agreement import agree, both_refuse, normal, raw, tf, uniform


class SpecialFunctions(unittest.TestCase):
    def test_values_and_gradients(self):
        for dtype, tolerance in ("float32", 1e-3), ("float64", 1e-9):
            a, b, x = (
                5 * uniform(4, 1, dtype=dtype) + 1.1,
                uniform(4, 3, dtype=dtype) + 0.2,
                uniform(4, 3, dtype=dtype),
            )
            options = {"tolerance": tolerance}
            for op in tf.math.igamma, tf.math.igammac:
                agree(op, a, 9 * x, by=[0, 1], **options)
            agree(tf.math.betainc, a + x, b, x, by=[2], **options)
            agree(tf.math.zeta, a, b + 1, by=[1], **options)
            agree(tf.math.polygamma, np.floor(a) - 1, b + 2, by=[1], **options)
            agree(tf.math.ndtri, x, by=[0], **options)
            agree(tf.math.erfinv, 2 * x - 1, by=[0], **options)

    def test_the_edges_of_their_domains(self):
        edges = np.array([-1, 0, 1, np.inf, np.nan])
        for op in tf.math.igamma, tf.math.igammac, tf.math.zeta:
            agree(op, edges[:, None], edges)
        agree(lambda x: [tf.math.ndtri(x), tf.math.erfinv(x)], edges)


class Samplers(unittest.TestCase):
    def test_gamma_and_poisson_repeat_tensorflows_numbers(self):
        for dtype in "float16", "float32", "float64":
            parameters = np.array([[0.3, 1], [4.5, 60]], dtype)
            agree(lambda x: tf.random.gamma([50], x, dtype=dtype, seed=3), parameters, runs=2)
            agree(lambda x: tf.random.poisson([50], x, dtype, seed=3), parameters, runs=2)
        agree(lambda x: tf.random.gamma([9], x, seed=3), [0.7, 2.0], by=[0], tolerance=1e-3)

    def test_stateless_ones_and_generators_do_too(self):
        parameters, seed = np.float32([[0.3, 1], [4.5, 60]]), np.int32([5, 8])
        agree(lambda x, seed: tf.random.stateless_gamma([9, 2, 2], seed, x), parameters, seed)
        agree(lambda x, seed: tf.random.stateless_poisson([9, 2, 2], seed, x), parameters, seed)
        agree(
            lambda x: tf.random.stateless_gamma([9, 2], seed, x), [0.7, 2.0], by=[0], tolerance=1e-3
        )

        def draw_twice(_):
            generator = tf.random.Generator.from_state([-300, 4, 9], alg="philox")
            with tf.control_dependencies([generator.state.initializer]):
                first = generator.normal([5])
            with tf.control_dependencies([first]):
                return first, generator.uniform([3])

        agree(draw_twice, 0)

    def test_all_candidates(self):
        agree(lambda x: tf.random.all_candidate_sampler(x, 2, 6, True), np.array([[0, 5], [2, 3]]))

    def test_candidates_repeat_tensorflows(self):
        classes = np.array([[0, 7], [29, 3]])
        counts = {"unigrams": list(range(1, 29)), "distortion": 0.75, "num_reserved_ids": 2}
        for (op, options), is_unique in itertools.product(
            [
                (tf.random.uniform_candidate_sampler, {}),
                (tf.random.log_uniform_candidate_sampler, {}),
                (tf.random.fixed_unigram_candidate_sampler, counts),
            ],
            [False, True],
        ):
            agree(lambda x: op(x, 2, 12, is_unique, 30, seed=5, **options), classes, runs=2)

    def test_sampled_softmax(self):
        def loss(weights, biases, labels, x):
            return tf.nn.sampled_softmax_loss(weights, biases, labels, x, 6, 10, seed=1)

        agree(
            loss, normal(10, 4), normal(10), np.array([[0], [3], [1]]), normal(3, 4), by=[0, 1, 3]
        )


class Factorings(unittest.TestCase):
    def test_singular_values(self):
        for shape in [2, 5, 3], [3, 5], [4, 4], [40, 30]:
            x = normal(*shape, dtype="float64")
            agree(lambda x: tf.linalg.svd(tf.reshape(x, shape), compute_uv=False), x, by=[0])
            agree(lambda x: list(map(tf.square, tf.linalg.svd(tf.reshape(x, shape)))), x, by=[0])
        agree(lambda x: tf.linalg.svd(x, full_matrices=True), normal(2, 5, 3), tolerance=1e-4)
        agree(tf.linalg.pinv, normal(5, 3), tolerance=1e-4)

    def test_eigenvalues(self):
        x = normal(2, 6, 6, dtype="float64")
        agree(tf.linalg.eigvalsh, x, by=[0])
        agree(lambda x: list(map(tf.square, tf.linalg.eigh(x))), x, by=[0])

    def test_lu(self):
        agree(tf.linalg.lu, normal(3, 6, 6, dtype="float64"))
        both_refuse(tf.linalg.lu, np.ones((2, 2)))


class FusedCells(unittest.TestCase):
    def test_lstm(self):
        names = ["x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"]
        rest = [normal(2, 3), normal(2, 3), normal(7, 12), *normal(3, 3), normal(12)]
        for peeps, clip in itertools.product([False, True], [-1.0, 0.5]):
            options = {"use_peephole": peeps, "cell_clip": clip}
            by = range(8) if peeps else [0, 1, 2, 3, 7]

            def sequence(*inputs):
                outputs = raw.BlockLSTM(
                    **dict(zip(names, inputs, strict=True)), **options, seq_len_max=np.int64(4)
                )
                return outputs.cs, outputs.h

            agree(sequence, normal(4, 2, 4), *rest, by=by, tolerance=1e-4)
            agree(sequence, normal(6, 2, 4), *rest)

            # TensorFlow differentiates BlockLSTMV2 with the first version's op, and wrongly.
            def both_ways(forward, backward, *inputs, **more):
                given = dict(zip(names, inputs, strict=True)) | more
                saved = forward(**given, **options)._asdict()
                grads = {"cs_grad": saved["h"], "h_grad": saved["cs"]}
                if not more:
                    del saved["h"]
                return saved, backward(**given, **saved, **grads, use_peephole=peeps)

            cell, block = (
                (raw.LSTMBlockCell, raw.LSTMBlockCellGrad),
                (raw.BlockLSTMV2, raw.BlockLSTMGradV2),
            )
            agree(lambda *x: both_ways(*cell, *x), normal(2, 4), *rest)
            agree(
                lambda *x: both_ways(*block, *x, seq_len_max=np.int64(4)),
                normal(4, 2, 4),
                *rest,
                tolerance=1e-4,
            )

    def test_gru(self):
        def step(*inputs):
            given = dict(zip(["x", "h_prev", "w_ru", "w_c", "b_ru", "b_c"], inputs, strict=True))
            r, u, c, h = raw.GRUBlockCell(**given)
            return r, u, c, h, raw.GRUBlockCellGrad(**given, r=r, u=u, c=c, d_h=h)

        agree(step, normal(2, 4), normal(2, 3), normal(7, 6), normal(7, 3), normal(6), normal(3))


class FakeQuantization(unittest.TestCase):
    def test_levels_and_straight_through_gradients(self):
        x, ops = 2 * normal(20, 4), tf.quantization
        ranges = np.float32([[-1.3, 2.1], [0.4, 3], [-2, -0.5], [0, 0]])
        for options in itertools.product([3, 8], [False, True]):
            for bounds in ranges[:3]:
                agree(lambda x: ops.fake_quant_with_min_max_args(x, *bounds, *options), x, by=[0])
            for op, bounds in [
                *((ops.fake_quant_with_min_max_vars, each) for each in ranges),
                (ops.fake_quant_with_min_max_vars_per_channel, ranges.T),
            ]:
                agree(lambda *x: op(*x, *options), x, *bounds, by=[0, 1, 2])
