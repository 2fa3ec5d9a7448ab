#include <boost/test/unit_test.hpp>
#include <heed/heed.hpp>
#include <heed/tasks/language_model.hpp>
#include <heed/tasks/model_files.hpp>

#include "support/published.hpp"
#include "support/shell.hpp"
#include "support/tensors.hpp"

BOOST_FIXTURE_TEST_SUITE(language_model, heed::test::Published)

using namespace heed;
using namespace heed::test;

using Sequences = std::vector<std::vector<Id>>;
const std::array<std::string, 2> decoders{"gpt2-language-model", "llama-language-model"};

struct LoadedDecoder {
  Parameters parameters;
  nn::CausalLm model;

  explicit LoadedDecoder(const Archive& checkpoint) : model(parameters.root(), nn::bert_options(checkpoint)) {
    load(checkpoint, parameters);
  }
};

std::string verses() {
  std::string text;
  for (int i = 0; i < 150; ++i) text += "one, twö:\n  three\n\n";
  return text;
}

BOOST_AUTO_TEST_CASE(decoders_write_and_score_as_transformers_does) {
  const std::vector<std::string> prompts = expected["prompts"];
  const std::string text = work.write("text.txt", expected["text"].get<std::string>());
  for (const std::string& name : decoders) {
    const LoadedDecoder decoder(nn::read_bert(folder(name)));
    BOOST_TEST((nn::generate(decoder.model, answers[name]["prompts"].get<Sequences>(), {.max_tokens = 12}) ==
                answers[name]["greedy"].get<Sequences>()),
               name);
    tasks::export_model(folder(name), work / "out");
    for (const std::string& path : {folder(name), work / "out"}) {
      const tasks::LanguageModel model(path);
      BOOST_TEST(std::abs(model.evaluate({text})["loss"] - answers[name]["loss"].get<double>()) < 1e-4, name);
      // For bytes that are no UTF-8, a tokeniser with a fallback gives more replacement characters.
      const auto written = model.generate_all(prompts, {.max_tokens = 12});
      for (std::size_t i = 0; i < prompts.size() && name[0] == 'g'; ++i)
        BOOST_TEST(written[i].text == answers[name]["texts"][i].get<std::string>());
    }
  }
  const auto pieces = datasets::PretrainedTokenizer::read(folder(decoders[1]));
  BOOST_TEST(pieces.decode(pieces.encode(prompts[2])) == prompts[2]);
}

BOOST_AUTO_TEST_CASE(a_text_ends_at_its_end_token_and_outlasts_the_context) {
  Archive checkpoint = nn::read_bert(folder(decoders[1]));
  const Sequences prompts = answers[decoders[1]]["prompts"];
  Sequences greedy = answers[decoders[1]]["greedy"];
  const Id end = greedy[0][3];
  checkpoint.set("config/end_ids", std::vector<Index>{end});
  for (std::vector<Id>& tokens : greedy) tokens.erase(std::ranges::find(tokens, end), tokens.end());
  BOOST_TEST((nn::generate(LoadedDecoder(checkpoint).model, prompts, {.max_tokens = 12}) == greedy));

  checkpoint.erase("config/end_ids");
  checkpoint.set("config/max_length", Index{16});
  const LoadedDecoder decoder(checkpoint);
  const Sequences written = nn::generate(decoder.model, prompts, {.max_tokens = 25, .opening_tokens = 1});
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    std::vector<Id> context = prompts[i];
    BOOST_REQUIRE(written[i].size() == 25U);
    for (int to_come = 24; const Id token : written[i]) {
      if (context.size() > 16) context.erase(context.begin() + 1, context.end() - std::max(7, 15 - to_come));
      --to_come;
      BOOST_TEST(token == argmax(decoder.model(context, {std::ssize(context)}))[std::ssize(context) - 1]);
      context.push_back(token);
    }
  }
  BOOST_TEST(contains(error_of([&] { nn::generate(decoder.model, {{}}); }), "no tokens"));
}

BOOST_AUTO_TEST_CASE(draws_depend_on_the_seed_and_not_on_the_batch) {
  const tasks::LanguageModel model(folder(decoders[0]));
  const std::vector<std::string> prompts(35, "a");
  nn::GenerationOptions options{.max_tokens = 8, .sampling = {.temperature = 2}, .seed = 4};
  const auto all = model.generate_all(prompts, options);
  BOOST_TEST(all[0].text != all[34].text);
  options.first_prompt = 34;
  std::string streamed;
  BOOST_TEST(model.generate("a", options, [&](std::string_view text) { streamed += text; }).text ==
             all[34].text);
  BOOST_TEST(streamed == all[34].text);
  std::vector<int> tokens(prompts.size());
  options.on_token = [&](std::size_t prompt, Id /*token*/) { ++tokens.at(prompt); };
  model.generate_all(prompts, options);
  BOOST_TEST((tokens[0] > 0 && tokens[0] <= 8 && tokens[34] > 0));
  ++options.seed;
  BOOST_TEST(model.generate("a", options).text != all[34].text);
}

BOOST_AUTO_TEST_CASE(learned_byte_pairs_spell_any_text_and_join_what_is_frequent) {
  const auto next = [count = 0](std::string& text) mutable {
    text = "the cat, the hat";
    return ++count < 5;
  };
  const auto pieces = datasets::PretrainedTokenizer::learn_byte_pairs(next, 300);
  BOOST_TEST(pieces.encode("the cat").size() == 2U);
  const std::string other = "  Ünseen\t好 🙂\n";
  BOOST_TEST(pieces.decode(pieces.encode(other)) == other);
  BOOST_TEST(contains(error_of([&] { datasets::PretrainedTokenizer::learn_byte_pairs(next, 100); }), "257"));
}

BOOST_AUTO_TEST_CASE(the_command_learns_a_text_with_its_line_breaks_and_continues_it) {
  const Shell user;
  user.folder.write("verses.txt", verses());
  const std::string train =
      "heed train language-model --train verses.txt --config tiny.toml --max-length 16 --epochs 12 --out "
      "m.h5";
  const double perplexity = user.json(train)["dev"]["perplexity"];
  BOOST_TEST(perplexity < 1.3);
  BOOST_TEST(user.json(train + " --resume")["dev"]["perplexity"] == perplexity);
  user.output(
      "heed quantize m.h5 --out small.h5 && heed export m.h5 --out folder && heed attention m.h5 one --out "
      "a.html");
  for (const std::string model : {"m.h5", "small.h5", "./folder"}) {
    const std::string text = user.json("echo one, | heed predict --max-tokens 40 " + model)["text"];
    BOOST_TEST(text.starts_with(" twö:\n  three\n\none, twö:\n"), text);
    BOOST_TEST(user.json("heed eval " + model + " verses.txt")["perplexity"] < 1.3);
  }
  const auto lines = split(user.output(R"(printf 'one,\n\none\n' | heed predict m.h5 --max-tokens 20)"));
  BOOST_TEST((lines.size() == 3 && lines[0].starts_with(" twö:   three") && lines[1].empty()));
  BOOST_TEST(contains(user.shell("seq -s ' ' 40 | heed predict m.h5").err, "read only the end: 1"));
  // `script` gives it a terminal.
  BOOST_TEST(user.output("echo one, >p.txt; script -qec 'heed predict m.h5 p.txt' /dev/null")
                 .starts_with(" twö:\r\n  three"));
  user.folder.write("p.jsonl", R"({"text": "one, twö:\n  three\n"})");
  BOOST_TEST(user.json("heed predict m.h5 p.jsonl")["text"].get<std::string>().starts_with("\none,"));
  user.refuses("heed eval m.h5 p.jsonl", "reads plain text");
  user.refuses("echo a | heed predict m.h5 --top-p 0", "--top-p", 2);
  user.refuses("echo a | heed predict m.h5 --top 2", "--top", 2);
}

BOOST_AUTO_TEST_CASE(a_published_decoder_is_fine_tuned_and_an_encoder_is_refused) {
  const std::vector files{work.write("verses.txt", verses().substr(0, 400))};
  tasks::TrainOptions options{.verbose = false, .epochs = 60, .learning_rate = 0.02F, .dropout = 0};
  for (const std::string& name : decoders) {
    options.from = folder(name);
    BOOST_TEST(tasks::LanguageModel(options.from).evaluate(files)["perplexity"] > 100);
    BOOST_TEST(tasks::LanguageModel::train(files, files, options).evaluate(files)["perplexity"] < 3, name);
  }
  const std::vector table{work.write("verses.csv", verses())};
  BOOST_TEST(
      contains(error_of([&] { tasks::LanguageModel::train(table, {}, options); }), "reads plain text"));
  BOOST_TEST(
      contains(error_of([&] { tasks::LanguageModel(options.from).evaluate(table); }), "reads plain text"));
  options.from = folder("modernbert-masked-lm");
  BOOST_TEST(contains(error_of([&] { tasks::LanguageModel::train(files, {}, options); }), "needs a decoder"));
  const Shell user;
  user.refuses(
      fmt::format("heed train masked-lm --train '{}' --from '{}' --out m.h5", files[0], folder(decoders[0])),
      "cannot fill gaps");
}

BOOST_AUTO_TEST_CASE(a_long_text_is_tokenised_as_a_whole_one) {
  std::string text;
  for (int i = 0; i < 400; ++i) text += "the film is a fine film, and the cast is a fine cast\n";
  const Index tokens = std::ssize(datasets::PretrainedTokenizer::read(folder(decoders[1])).encode(text));
  BOOST_TEST(tasks::LanguageModel(folder(decoders[1])).evaluate({work.write("t.txt", text)})["count"] ==
             tokens);
}

BOOST_AUTO_TEST_CASE(int8_spares_the_layer_that_scores_gpt2s_vocabulary) {
  for (const std::string& name : decoders) {
    const Archive small = tasks::quantize_model(tasks::read_model(folder(name)));
    BOOST_TEST((small.tensor("parameters/bert/embeddings/words/weight").precision() == Precision::int8) ==
               (name[0] == 'l'));
  }
}

BOOST_AUTO_TEST_SUITE_END()
