// heed._native: a few calls over Task, which heed/_native.pyi lists. Text leaves as bytes, since a message
// may quote a file that is no UTF-8.

#include <chrono>
#include <heed/core/host.hpp>
#include <heed/core/runtime.hpp>
#include <heed/tasks/embedder.hpp>
#include <heed/tasks/model_files.hpp>

#include "request.hpp"

namespace heed::python {
namespace {

namespace nb = nanobind;
using tasks::detail::BuiltInTask;

nb::bytes bytes_of(std::string_view text) {
  return nb::bytes(text.data(), text.size());
}

/// Runs work without the GIL, for a Call of heed/_calls.py.
class Interpreter final : public detail::Host {
 public:
  explicit Interpreter(nb::handle call) : call_(call) {
    threads = nb::cast<int>(call.attr("threads"));
    handles_signals = !nb::cast<bool>(call.attr("saves_on_signal"));
  }

  auto run(const auto& work) {
    try {
      const nb::gil_scoped_release released;
      return work();
    } catch (const Stopped&) {
      std::rethrow_exception(failure_);
    }
  }

  /// `command` is the one whose flags the call holds.
  tasks::Request request(const BuiltInTask* task, std::string_view command) {
    tasks::Request result = request_of(nb::cast<nb::dict>(call_.attr("flags")), task, command);
    result.training.warn = [this](const std::string& line) { tell("warn", line); };
    return result;
  }

  void say(std::string_view text) override { tell("say", text); }

  void poll() override {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_poll_) return;
    next_poll_ = now + pause;
    const nb::gil_scoped_acquire acquired;
    if (!failure_ && PyErr_CheckSignals() != 0) failure_ = std::make_exception_ptr(nb::python_error());
    if (failure_) throw Stopped{};
  }

 private:
  /// Not a std::exception, so that Heed's own handlers let it through.
  struct Stopped {};
  static constexpr std::chrono::milliseconds pause{100};

  /// A destructor may be speaking, so an exception waits for the next poll.
  void tell(const char* method, std::string_view text) {
    const nb::gil_scoped_acquire acquired;
    try {
      call_.attr(method)(bytes_of(text));
    } catch (const nb::python_error&) {
      if (!failure_) failure_ = std::current_exception();
    }
  }

  nb::handle call_;
  std::chrono::steady_clock::time_point next_poll_ = std::chrono::steady_clock::now() + pause;
  std::exception_ptr failure_;
};

const BuiltInTask* task_named(nb::handle name) {
  const BuiltInTask* task = tasks::detail::built_in_task(text_of(name, "task"));
  if (task == nullptr) throw Error("this build of Heed has no {}", text_of(name, "task"));
  return task;
}

const BuiltInTask* task_of(const Archive& checkpoint) {
  return tasks::detail::built_in_task(tasks::task_of(checkpoint).name);
}

std::vector<std::string> texts_of(const nb::list& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const nb::handle item : items) texts.push_back(text_of(item, "X"));
  return texts;
}

nb::tuple parts_of(const tasks::Report& report, std::string_view model) {
  return nb::make_tuple(bytes_of(report.json()), bytes_of(report.headline()), bytes_of(report.text()),
                        bytes_of(report.html(model)));
}

/// Returns what `work(request)` writes.
nb::bytes written(Interpreter& host, tasks::Request request, const auto& work) {
  std::string lines;
  request.write = [&](std::string_view more) { lines += more; };
  host.run([&] { work(request); });
  return bytes_of(lines);
}

struct Predictor {
  tasks::detail::Predictor predict;
};

void define_training(nb::module_& module) {
  module.def("train", [](nb::handle call, nb::handle name) -> nb::object {
    Interpreter host(call);
    const BuiltInTask* task = task_named(name);
    const tasks::Request request = host.request(task, "train");
    const auto dev = host.run([&] { return task->train(request).dev; });
    if (!dev) return nb::none();
    return parts_of(*dev, "the " + task->name);
  });
  module.def("audit", [](nb::handle call, nb::handle name) {
    Interpreter host(call);
    const BuiltInTask* task = task_named(name);
    return written(host, host.request(task, "audit"), [&](const auto& request) { task->audit(request); });
  });
}

void define_files(nb::module_& module) {
  module.def("read", [](nb::handle call, nb::handle path) {
    return Interpreter(call).run([file = text_of(path, "the path")] { return tasks::read_model(file); });
  });
  module.def("write", [](nb::handle call, const Archive& checkpoint, nb::handle path) {
    Interpreter(call).run([&, file = text_of(path, "the path")] { write_archive(file, checkpoint); });
  });
  module.def("with_precision", [](nb::handle call, const Archive& checkpoint, nb::handle name) {
    const Precision precision = detail::precision_named(text_of(name, "precision"));
    return Interpreter(call).run([&] { return tasks::with_precision(checkpoint, precision); });
  });
  module.def("export", [](nb::handle call, nb::handle model, nb::handle out, bool overwrite) {
    const std::string file = text_of(model, "the path");
    const std::string folder = text_of(out, "the folder");
    if (const auto old = tasks::detail::model_files_in(folder); !overwrite && !old.empty())
      throw Error("{}: it exists already; overwrite=True replaces it", old.front());
    for (const std::string& lost : Interpreter(call).run([&] { return tasks::export_model(file, folder); }))
      call.attr("warn")(bytes_of(lost));
  });
  module.def("write_page", [](nb::handle path, nb::handle page) {
    tasks::write_page(text_of(path, "the path"), text_of(page, "the page"));
  });
}

void define_answers(nb::module_& module) {
  module.def("evaluate", [](nb::handle call, const Archive& checkpoint) {
    Interpreter host(call);
    const BuiltInTask* task = task_of(checkpoint);
    tasks::Request request = host.request(task, "eval");
    return parts_of(host.run([&] { return task->evaluate(checkpoint, request); }), "the " + task->name);
  });
  module.def("predict_file", [](nb::handle call, const Archive& checkpoint) {
    Interpreter host(call);
    const BuiltInTask* task = task_of(checkpoint);
    return written(host, host.request(task, "predict"),
                   [&](const auto& request) { task->predict(checkpoint, request); });
  });
  module.def("embed_file", [](nb::handle call, const Archive& checkpoint) {
    Interpreter host(call);
    return written(host, host.request(nullptr, "embed"),
                   [&](const auto& request) { tasks::detail::embed(checkpoint, request); });
  });
  module.def("attention", [](nb::handle call, const Archive& checkpoint, nb::handle text) {
    Interpreter host(call);
    const BuiltInTask* task = task_of(checkpoint);
    const tasks::Request request = host.request(task, "attention");
    return bytes_of(host.run([&, line = text_of(text, "the text")] {
      return tasks::attention_page("the " + task->name, task->explain(checkpoint, line, request));
    }));
  });
}

void define_models(nb::module_& module) {
  nb::class_<Archive>(module, "Archive")
      .def("texts",
           [](const Archive& checkpoint, const char* path) {
             nb::list texts;
             if (!checkpoint.contains(path)) return texts;
             if (std::holds_alternative<std::string>(checkpoint.entries().at(path))) {
               texts.append(bytes_of(checkpoint.text(path)));
             } else {
               for (const std::string& text : checkpoint.texts(path)) texts.append(bytes_of(text));
             }
             return texts;
           })
      .def("number", [](const Archive& checkpoint, const char* path) {
        return checkpoint.contains(path) ? checkpoint.real(path) : 0;
      });

  nb::class_<Predictor>(module, "Predictor")
      .def("__init__",
           [](Predictor* self, nb::handle call, const Archive& checkpoint) {
             Interpreter host(call);
             const tasks::Request request =
                 request_of(nb::cast<nb::dict>(call.attr("flags")), task_of(checkpoint), "predict");
             new (self)
                 Predictor{host.run([&] { return tasks::detail::predictor_for(checkpoint, request); })};
           })
      .def("__call__",
           [](const Predictor& self, nb::handle call, const nb::list& texts, const nb::list& pairs) {
             return bytes_of(Interpreter(call).run([&, first = texts_of(texts), second = texts_of(pairs)] {
               return self.predict(first, second);
             }));
           });

  nb::class_<tasks::Embedder>(module, "Embedder")
      .def("__init__",
           [](tasks::Embedder* self, nb::handle call, const Archive& checkpoint) {
             new (self) tasks::Embedder(Interpreter(call).run([&] { return tasks::Embedder(checkpoint); }));
           })
      .def("__call__", [](const tasks::Embedder& self, nb::handle call, const nb::list& texts) {
        const auto [vectors, cut] =
            Interpreter(call).run([&, all = texts_of(texts)] { return self.embed_all(all); });
        return nb::make_tuple(nb::bytes(vectors.data(), vectors.values().size_bytes()), vectors.shape()[1],
                              cut);
      });
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto set = [](const char* type, const auto&... arguments) {
    const nb::object kind = nb::module_::import_("heed._calls").attr(type);
    PyErr_SetObject(kind.ptr(), nb::make_tuple(arguments...).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const optim::Interrupted& stop) {
    set("Signalled", stop.signal());
  } catch (const Error& error) {
    set("NativeError", bytes_of(error.what()));
  }
}

}  // namespace
}  // namespace heed::python

NB_MODULE(_native, module) {
  using namespace heed::python;
  nanobind::set_leak_warnings(false);  // a program may well hold a model until it ends
  nanobind::register_exception_translator(raise_in_python);
  module.attr("version") = heed::detail::version;
  define_models(module);
  define_training(module);
  define_files(module);
  define_answers(module);
}
