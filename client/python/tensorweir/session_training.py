"""A session's methods for data sets, for passes over them, and for jobs."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tensorweir import example_files, values
from tensorweir.lazy_call import LazyCall
from tensorweir.model_files import StrPath
from tensorweir.optimizers import Optimizer
from tensorweir.session_base import Feeds, Ref, SessionBase
from tensorweir.v1 import data_pb2, jobs_pb2, training_pb2


class TrainingSession(SessionBase):
    def add_loss(
        self, criterion: str = "cross_entropy", output: Ref = "", *, name: str = ""
    ) -> training_pb2.AddLossResponse:
        """Adds a stock loss for `output`, or for the model's, and returns its tensors' names."""
        request = training_pb2.AddLossRequest(
            criterion=criterion.upper(), output=self._name(output), name=name
        )
        reply: training_pb2.AddLossResponse = self._ask("AddLoss", request)
        self.graph.reserve([reply.labels, reply.loss, reply.accuracy, reply.training_loss])
        return reply

    def load_dataset(
        self, name: str, path: StrPath, *, on_server: bool = False, **examples: Any
    ) -> data_pb2.LoadDatasetResponse:
        """Makes a data set of a table or of pictures. `examples` are the ExampleOptions."""
        request = data_pb2.LoadDatasetRequest(
            session=self.name, dataset=name, data={"path": os.fspath(path)}, examples=examples
        )
        requests = [request] if on_server else example_files.with_examples(request)
        reply: data_pb2.LoadDatasetResponse = self._upload("LoadDataset", requests)
        return reply

    def upload_dataset(self, name: str, columns: Feeds) -> int:
        """Keeps a table on the server, and returns its number of rows.

        A column whose key is a tensor is converted to its type, and feeds it by default.
        """
        self.sync()

        def requests() -> Iterator[training_pb2.UploadDatasetRequest]:
            yield training_pb2.UploadDatasetRequest(session=self.name, dataset=name)
            for column, (array, dtype) in arrays.items():
                for part in values.row_chunks(array):
                    tensor = values.to_tensor(part, dtype)
                    yield training_pb2.UploadDatasetRequest(columns={column: tensor})

        arrays = {}
        for key, value in columns.items():
            dtype = values.default_dtype(value) if isinstance(key, str) else self.dtype(key)
            array = values.as_array(value, dtype)
            if array.ndim == 0:
                raise ValueError(f"the column {self._name(key)} is a scalar, and needs rows")
            arrays[self._name(key)] = array, dtype
        return int(self._upload("UploadDataset", requests()).rows)

    def delete_dataset(self, name: str) -> None:
        self._ask("DeleteDataset", training_pb2.DeleteDatasetRequest(dataset=name))

    def train(
        self, dataset: str, targets: Ref | Iterable[Ref], **options: Any
    ) -> LazyCall[training_pb2.TrainProgress]:
        """Steps through a data set on the server. Iterating starts it, and closing stops it.

        `train(...).wait()` trains to the end, and returns the last report.
        `options` are the fields of TrainRequest, and may have tensors in the place of names. If
        `dataset` is "", the steps take their batches from the graph's own iterators.
        """
        request = self._train_request(dataset, targets, **options)
        return LazyCall("train", self._replies("Train", request))

    def evaluate(
        self,
        dataset: str,
        metrics: Sequence[Ref],
        *,
        feeds: Feeds | None = None,
        columns: Mapping[Any, str] | None = None,
        batch_size: int = 256,
        initializer: Ref = "",
    ) -> list[float]:
        """The mean of each metric over a data set, or if that is "" over an iterator's batches."""
        reports = self.train(
            dataset,
            (),
            metrics=metrics,
            feeds=feeds,
            columns=columns,
            batch_size=batch_size if dataset else 0,
            initializer=initializer,
            shuffle=False,
        )
        (last,) = deque(reports, maxlen=1)
        return [last.overall_metrics[name] for name in self._names(metrics)]

    def start_job(
        self,
        job: str,
        dataset: str,
        step: Optimizer | Ref | Iterable[Ref],
        *,
        variables: Ref | Iterable[Ref] = (),
        freeze: str | Sequence[str] = (),
        accumulation_steps: int = 1,
        validation: Mapping[str, Any] | None = None,
        publish: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> jobs_pb2.Job:
        """Trains in the background, with an optimizer for the `loss` or with the graph's own step.

        `options` are as for `train`. `validation` and `publish` have the fields of their messages.
        From here on, `close` leaves the session open, since closing it would cancel the job.
        """
        targets = () if isinstance(step, Optimizer) else step
        request = jobs_pb2.StartJobRequest(
            job=job,
            train=self._train_request(dataset, targets, **options),
            optimizer=step.to_proto() if isinstance(step, Optimizer) else None,
            variables=self._names(variables),
            freeze=[freeze] if isinstance(freeze, str) else freeze,
            accumulation_steps=accumulation_steps,
            validation=None if validation is None else self._validation(**validation),
            publish=publish,
        )
        started: jobs_pb2.Job = self._call("StartJob", request)
        self._owned = False
        return started

    def _validation(
        self,
        *,
        loss: Ref = "",
        metrics: Ref | Iterable[Ref] = (),
        feeds: Feeds | None = None,
        maximize: Ref = "",
        **options: Any,
    ) -> jobs_pb2.Validation:
        return jobs_pb2.Validation(
            loss=self._name(loss),
            metrics=self._names(metrics),
            feeds=self._feeds(feeds),
            maximize=self._name(maximize),
            **options,
        )

    def _train_request(
        self,
        dataset: str,
        targets: Ref | Iterable[Ref],
        *,
        loss: Ref = "",
        metrics: Ref | Iterable[Ref] = (),
        feeds: Feeds | None = None,
        columns: Mapping[Any, str] | None = None,
        initializer: Ref = "",
        batch_size: int = 0,
        epochs: int = 0,
        steps: int = 0,
        shuffle: bool | None = None,
        seed: int = 0,
        drop_remainder: bool = False,
        report_every: int = 0,
        first_step: int = 0,
        log_dir: str = "",
        summaries: Ref | Iterable[Ref] = (),
    ) -> training_pb2.TrainRequest:
        self.sync()
        return training_pb2.TrainRequest(
            session=self.name,
            dataset=dataset,
            columns={self._name(key): column for key, column in (columns or {}).items()},
            feeds=self._feeds(feeds),
            targets=self._node_names(targets),
            loss=self._name(loss),
            metrics=self._names(metrics),
            initializer=self._node_names(initializer)[0],
            batch_size=batch_size,
            epochs=epochs,
            steps=steps,
            shuffle=bool(dataset) if shuffle is None else shuffle,
            seed=seed,
            drop_remainder=drop_remainder,
            report_every=report_every,
            first_step=first_step,
            log_dir=log_dir,
            summaries=self._names(summaries),
        )
