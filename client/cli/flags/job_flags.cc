// The flags of `finetune` and `jobs`.
#include "client/cli/flags/flags.h"

namespace tensorweir::cli {
namespace {

void AddExampleFlags(CLI::App* command, FineTuneOptions& tune) {
  command->option_defaults()->group("Examples");
  command
      ->add_option("--data", tune.data,
                   "The examples: a CSV or JSON Lines file, or a folder with a subfolder of "
                   "pictures for each class")
      ->type_name("PATH")
      ->required();
  command->add_option("--text", tune.text, "The column that has the texts (default: text)")
      ->type_name("COLUMN");
  command
      ->add_option("--text_pair", tune.text_pair,
                   "The column that has the second text of each pair")
      ->type_name("COLUMN");
  command
      ->add_option("--features", tune.features,
                   "The columns of numbers to learn from in place of a text, as in age,3..7")
      ->type_name("COLUMNS");
  command->add_option("--label", tune.label, "The column to predict (default: label)")
      ->type_name("COLUMN");
  AddTexts(command, "--class", tune.classes, "NAME",
           "A class that a label may have (default: the labels that occur)")
      ->excludes(command->add_flag("--regression", tune.regression,
                                   "Predict the labels as numbers, not as classes"));
  command
      ->add_option("--missing", tune.missing,
                   "What to do with an empty, NA or null cell: skip its row, fill it, keep it as "
                   "text, or refuse it (the default)")
      ->type_name("WAY")
      ->transform(
          CLI::CheckedTransformer(
              std::map<std::string, int>{{"refuse", 0}, {"skip", 1}, {"fill", 2}, {"keep", 3}},
              CLI::ignore_case)
              .description(""))
      ->transform(
          CLI::IsMember({"skip", "fill", "keep", "refuse"}, CLI::ignore_case).description(""));
  command
      ->add_option(
          "--fill_value", tune.fill_value,
          "The number that --missing fill puts in an empty cell (default: the column's mean)")
      ->needs("--missing");
}

void AddValidationFlags(CLI::App* command, FineTuneOptions& tune) {
  command->option_defaults()->group("Validation");
  command
      ->add_option("--validation", tune.validation,
                   "Separate examples to validate on, in the same form as --data")
      ->type_name("PATH");
  command
      ->add_option("--validation_share", tune.validation_share,
                   "The share of --data to hold out for validation (default: 0.1)")
      ->excludes("--validation");
  command
      ->add_option("--validate_every", tune.validate_every,
                   "The number of training steps between validations (default: an epoch)")
      ->check(kCount);
  command
      ->add_option("--patience", tune.patience,
                   "Stop early after this many validations without improvement")
      ->check(kCount);
  command->add_flag("--keep_last", tune.keep_last,
                    "Keep the last weights, not those that validated best");
}

void AddTrainingFlags(CLI::App* command, FineTuneOptions& tune) {
  command->option_defaults()->group("Training");
  command
      ->add_option("--epochs", tune.epochs,
                   "Passes over the data (default: 3, or more for few rows)")
      ->check(kCount);
  command->add_option("--batch_size", tune.batch_size, "The number of examples in each batch")
      ->check(kCount)
      ->capture_default_str();
  command
      ->add_option("--accumulation_steps", tune.accumulation_steps,
                   "The number of batches whose gradients add up to one update")
      ->check(kCount)
      ->capture_default_str();
  command->add_option("--learning_rate", tune.learning_rate,
                      "AdamW's peak learning rate (default: by the model)");
  command->add_option("--weight_decay", tune.weight_decay, "AdamW's weight decay (default: 0.01)");
  command
      ->add_option(
          "--warmup_steps", tune.warmup_steps,
          "Raise the learning rate from 0 over this many steps (default: a twentieth of all steps)")
      ->check(CLI::NonNegativeNumber);
  AddTexts(command, "--freeze", tune.freeze, "REGEX",
           "Do not train the variables whose names match this pattern");
}

void AddAdapterFlags(CLI::App* command, FineTuneOptions& tune) {
  command->option_defaults()->group("Adapter");
  command
      ->add_option("--lora", tune.lora_rank,
                   "Train only the head and a LoRA adapter of this rank (default with --served: 8)")
      ->type_name("RANK")
      ->check(kCount);
  command->add_option(
      "--lora_alpha", tune.lora_alpha,
      "LoRA's alpha: the adapter is scaled by alpha / rank (default: twice the rank)");
  AddTexts(
      command, "--lora_target", tune.lora_targets, "REGEX",
      "A pattern for the weights that get an adapter (default: attention's queries and values)");
  AddTexts(command, "--modules_to_save", tune.modules_to_save, "REGEX",
           "A pattern for variables to train in full, beside the adapter and the head");
}

CLI::App* AddFineTune(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand(
      "finetune", "Fine-tune a pretrained model on your labelled examples, as a job");
  WorkspaceOptions& where = options.where;
  FineTuneOptions& tune = options.fine_tune;
  command
      ->add_option("--model", where.model.path,
                   "The pretrained model: a Hugging Face folder, an ONNX file or another format")
      ->type_name("PATH");
  command
      ->add_option("--served", tune.served,
                   "Train a LoRA adapter on this served model, in place of --model")
      ->type_name("NAME")
      ->excludes("--model");
  command->add_option("--job", tune.job, "The name of the job and of its session")
      ->type_name("NAME");
  command->add_option("--publish", tune.publish, "Serve the fine-tuned model under this name")
      ->type_name("NAME");
  command
      ->add_option("--export", tune.export_path,
                   "Write the fine-tuned model to this path, as `export` does")
      ->type_name("PATH");
  command->add_flag("--detach", tune.detach, "Return once the job has started")
      ->excludes("--export");
  command->add_flag("--on_server", where.on_server,
                    "Take the paths as files in the server's --data_dir, not on this machine");
  command->add_option("--seed", where.seed,
                      "The random seed for the new head, the dropout and the order of rows");
  AddPrecisionFlag(command, where);
  command->add_option("--max_length", tune.max_length, "Cut each text to this many tokens")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  command->add_option("--output", tune.output, "Train this tensor, and give the model no new head")
      ->type_name("TENSOR");
  AddExampleFlags(command, tune);
  AddValidationFlags(command, tune);
  AddTrainingFlags(command, tune);
  AddAdapterFlags(command, tune);
  AddTableFlags(command, where.csv);
  command->remove_option(command->get_option("--skip_empty_rows"));
  command->footer("A COLUMN is a name in any letter case, or a number from 1.");
  return command;
}

CLI::App* AddJobs(CLI::App& app, JobsOptions& jobs) {
  CLI::App* command = app.add_subcommand("jobs", "List, watch or cancel training jobs");
  command->add_option("--watch", jobs.watch, "Show this job's progress until it ends")
      ->type_name("NAME");
  command->add_option("--cancel", jobs.cancel, "Stop this job")
      ->type_name("NAME")
      ->excludes("--watch");
  command->add_option("--history", jobs.history, "Print this job's losses and metrics so far")
      ->type_name("NAME")
      ->excludes("--watch", "--cancel");
  command
      ->add_option("--tenant", jobs.tenant,
                   "The tenant that owns the job. Only an administrator may name another tenant")
      ->type_name("NAME");
  return command;
}

}  // namespace

void AddJobCommands(CLI::App& app, Options& options, Commands& commands) {
  commands.emplace_back(AddFineTune(app, options),
                        [&] { return FineTune(options.where, options.fine_tune); });
  commands.emplace_back(AddJobs(app, options.jobs),
                        [&] { return Jobs(options.where, options.jobs); });
}

}  // namespace tensorweir::cli
