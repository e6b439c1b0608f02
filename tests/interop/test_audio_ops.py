"""WAV files, spectrograms, and CTC's loss, decoders and edit distance, against TensorFlow."""

import itertools
import unittest

import numpy as np
from agreement import agree, both_refuse, normal, raw, tf, tf1

LOGITS = 2 * normal(12, 3, 5)
LENGTHS = np.int32([12, 7, 9])
# These are one more than the labels, so that zero is padding.
LABELS = np.int32([[1, 1, 4, 2, 2], [3, 0, 0, 0, 0], [2, 4, 4, 1, 0]])


def sparse(labels):
    return tf.sparse.map_values(lambda x: x - 1, tf.sparse.from_dense(labels))


class Wav(unittest.TestCase):
    def test_both_ways(self):
        for size in (-1, -1), (1, 4), (3, 30):

            def there_and_back(audio):
                file = tf.audio.encode_wav(audio, 16000)
                return tf.io.decode_raw(file, "uint8"), tf.audio.decode_wav(file, *size)

            agree(there_and_back, normal(20, 2), tolerance=0)
        both_refuse(tf.audio.decode_wav, b"RIFF\0\0\0\0WAVE.")


class Spectrograms(unittest.TestCase):
    def test_magnitudes(self):
        for window, stride, squared in (480, 160, True), (16, 7, False), (3000, 1, True):
            options = {"window_size": window, "stride": stride, "magnitude_squared": squared}
            agree(
                lambda x: raw.AudioSpectrogram(input=x, **options), normal(2000, 2), tolerance=1e-4
            )

    def test_cepstra(self):
        wide = {"upper_frequency_limit": 8000, "lower_frequency_limit": 0}
        few = {"filterbank_channel_count": 10, "dct_coefficient_count": 10}
        for options, rate in itertools.product([{}, wide, few], [16000, 22050]):
            agree(
                lambda x, rate: raw.Mfcc(spectrogram=x, sample_rate=rate, **options),
                normal(2, 3, 257) ** 2,
                rate,
            )


class Ctc(unittest.TestCase):
    def test_loss(self):
        for options in itertools.product([False, True], repeat=2):
            values = LOGITS, LABELS, LENGTHS
            agree(
                lambda x, y, n: tf1.nn.ctc_loss(sparse(y), x, n, *options),
                *values,
                by=[0],
                tolerance=1e-4,
            )

    def test_too_few_frames(self):
        values = LOGITS, LABELS, np.int32([4, 0, 9])
        both_refuse(lambda x, y, n: tf1.nn.ctc_loss(sparse(y), x, n), *values)
        agree(lambda x, y, n: tf1.nn.ctc_loss(sparse(y), x, n, False, True, True), *values)

    def test_decoders(self):
        for merges in False, True:
            agree(lambda *x: tf.nn.ctc_greedy_decoder(*x, merges, blank_index=1), LOGITS, LENGTHS)
            for width in 3, 100:
                agree(
                    lambda *x: tf1.nn.ctc_beam_search_decoder(*x, width, 3, merges), LOGITS, LENGTHS
                )

    def test_edit_distance(self):
        others = np.int32([[1, 4, 4, 2, 0], [0, 0, 0, 0, 0], [1, 2, 4, 4, 3]])
        for pair, divides in itertools.product([(LABELS, others), (others, LABELS)], [False, True]):
            agree(lambda a, b: tf.edit_distance(sparse(a), sparse(b), divides), *pair)
