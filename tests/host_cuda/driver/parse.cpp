/* Reads PTX. No function recurses, so each has its registers and its local memory at a fixed place. */
#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "machine.h"

namespace {

using std::string;

bool in_word(char c) { return isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.'; }

std::vector<string> split(const char *text) {
    std::vector<string> tokens;
    while (*text) {
        const char *start = text++;
        if (*start == '/' && *text == '/')
            text += strcspn(text, "\n");
        else if (*start == '"')
            text = strchr(text, '"') + 1;
        else if (!isspace(*start)) {
            while (in_word(*start) && (in_word(*text) || (text[0] == ':' && text[1] == ':')))
                text += *text == ':' ? 2 : 1;
            tokens.emplace_back(start, text);
        }
    }
    return tokens;
}

u64 number(const string &text) {
    bool bits = text.size() > 2 && text[0] == '0' && strchr("fFdD", text[1]);
    return bits ? strtoull(text.c_str() + 2, nullptr, 16) : strtoull(text.c_str(), nullptr, 0);
}

size_t place(size_t &used, size_t bytes, size_t alignment) {
    size_t start = (used + alignment - 1) / alignment * alignment;
    used = start + bytes;
    return start;
}

struct parser {
    std::vector<string> tokens;
    size_t at = 0;
    module &made;
    function *current = nullptr;
    std::unordered_map<string, variable> variables;
    std::unordered_map<string, int> registers, labels;
    std::unordered_map<string, std::vector<string>> tables;
    std::unordered_map<u64, int> constants;
    std::vector<std::pair<size_t, string>> jumps, calls;

    const string &peek() const {
        if (at >= tokens.size())
            throw refusal{CUDA_ERROR_INVALID_PTX, "the PTX ends early"};
        return tokens[at];
    }
    const string &next() { return peek(), tokens[at++]; }
    bool take(const char *token) { return peek() == token && ++at; }
    void skip_statement() {
        while (next() != ";")
            continue;
    }

    int constant(u64 value) {
        auto [entry, fresh] = constants.emplace(value, ~int(constants.size()));
        if (fresh)
            made.constants.insert(made.constants.end(), LANES, value);
        return entry->second;
    }

    u64 literal() {
        if (take("generic")) {
            u64 address = variables.at(tokens[at + 1]).address;
            at += 3;
            return address + (take("+") ? literal() : 0);
        }
        return take("-") ? -number(next()) : isdigit(peek()[0]) ? number(next()) : variables.at(next()).address;
    }

    int scalar() {
        static const char *const special[] = {"%tid.", "%ntid.", "%ctaid.", "%nctaid."};
        if (peek() == "-" || isdigit(peek()[0]) || variables.count(peek()))
            return constant(literal());
        const string &name = next();
        for (int n = 0; n < 4; n++)
            if (name.rfind(special[n], 0) == 0)
                return 3 * n + name.back() - 'x';
        if (name.rfind("%lane", 0) == 0 || name.rfind("%warp", 0) == 0)
            throw refusal{CUDA_ERROR_INVALID_PTX, "the stand-in lacks " + name};
        auto [entry, fresh] = registers.emplace(name, made.registers);
        made.registers += fresh;
        return name == "_" ? SINK : entry->second;
    }

    /* After its space. A function's own parameters are local memory. */
    variable declare(const string &space, bool of_kernel = false) {
        size_t element = 1, alignment = 0, count = 1;
        while (peek()[0] == '.') {
            const string &word = next();
            if (word == ".align")
                alignment = number(next());
            else if (strchr("busf", word[1]) && isdigit(word[2]))
                element = atoi(word.c_str() + 2) / 8;
        }
        const string name = next();
        for (; take("["); next())
            count *= number(next());
        size_t bytes = element * count;
        alignment = std::max(alignment, element);
        u64 address;
        if (of_kernel)
            address = PARAMETERS + place(current->parameter_bytes, bytes, alignment);
        else if (space == ".shared")
            address = SHARED + place(made.shared_bytes, bytes, alignment);
        else if (space == ".local" || space == ".param")
            address = LOCAL + place(made.local_bytes, bytes, alignment);
        else
            address = initialise(bytes, element);
        if (current && space != ".param")
            (space == ".shared" ? current->shared_bytes : current->local_bytes) += bytes;
        return variables[name] = {address, bytes};
    }

    u64 initialise(size_t bytes, size_t element) {
        u64 address = allocate(bytes, made.device);
        char *data = static_cast<char *>(memset(resolve(address, bytes, -1), 0, bytes));
        if (take("="))
            while (peek() != ";")
                if (!take("{") && !take("}") && !take(",")) {
                    u64 value = literal();
                    data = static_cast<char *>(memcpy(data, &value, element)) + element;
                }
        return address;
    }

    std::vector<variable> declare_list(bool of_kernel) {
        std::vector<variable> list;
        if (take("("))
            while (!take(")"))
                if (!take(","))
                    list.push_back(declare(next(), of_kernel));
        return list;
    }

    std::vector<variable> name_list() {
        std::vector<variable> list;
        if (take("("))
            while (!take(")"))
                if (!take(","))
                    list.push_back(variables.at(next()));
        return list;
    }

    void add_copies(const std::vector<variable> &to, const std::vector<variable> &from) {
        for (size_t n = 0; n < to.size(); n++) {
            instruction copy;
            copy.run = copy_parameter;
            copy.count = int(std::min(to[n].bytes, from.at(n).bytes));
            copy.operands = {constant(to[n].address), constant(from[n].address)};
            made.code.push_back(copy);
        }
    }

    void add_move(int to, int from) {
        instruction move;
        move.operands = {to, from};
        decode(move, {"mov", "b64"}, -1);
        made.code.push_back(move);
    }

    void call(instruction jump) {
        std::vector<variable> results = name_list();
        take(",");
        const string name = next();
        take(",");
        std::vector<variable> arguments = name_list();
        skip_statement();
        const function &callee = made.functions.at(name);
        add_copies(callee.parameters, arguments);
        add_move(callee.return_register, constant(made.code.size() + 2));
        jump.goes = flow::branch;
        calls.emplace_back(made.code.size(), name);
        made.code.push_back(jump);
        add_copies(results, callee.results);
    }

    /* Returns the place of the first vector among them, or -1. */
    int read_operands(instruction &step) {
        int packed = -1;
        while (!take(";")) {
            if (take("{"))
                packed = packed < 0 ? int(step.operands.size()) : packed;
            else if (take("+"))
                step.offset = int64_t(literal());
            else if (peek() == "!" || peek() == "|")
                throw refusal{CUDA_ERROR_INVALID_PTX, "the stand-in lacks this form of " + step.text};
            else if (!take(",") && !take("}") && !take("[") && !take("]"))
                step.operands.push_back(scalar());
        }
        return packed;
    }

    void statement() {
        instruction step;
        if (take("@")) {
            step.negated = take("!");
            step.guard = scalar();
        }
        step.text = next();
        std::vector<string> words;
        for (size_t start = 0, end = 0; end != string::npos; start = end + 1)
            words.push_back(step.text.substr(start, (end = step.text.find('.', start)) - start));
        if (words[0] == "call")
            return call(step);
        if (words[0] == "bra" || words[0] == "brx") {
            step.goes = words[0] == "bra" ? flow::branch : flow::indirect;
            if (words[0] == "brx")
                step.operands = {scalar()}, next();
            jumps.emplace_back(made.code.size(), next());
            skip_statement();
        } else if (words[0] == "ret" || words[0] == "exit") {
            step.goes = current->entry || words[0] == "exit" ? flow::exit : flow::indirect;
            step.operands = {current->return_register};
            skip_statement();
        } else if ((words[0] == "bar" || words[0] == "barrier") && std::count(words.begin(), words.end(), "sync")) {
            step.goes = flow::barrier;
            made.has_barrier = true;
            skip_statement();
        } else {
            decode(step, words, read_operands(step));
        }
        made.code.push_back(std::move(step));
    }

    void label() {
        const string name = next();
        next();
        labels[name] = int(made.code.size());
        if (take(".branchtargets"))
            while (!take(";"))
                if (!take(","))
                    tables[name].push_back(next());
    }

    /* An inner block's registers hide those of the same name. `hidden` gets those. */
    void hide(std::vector<std::pair<string, int>> &hidden) {
        while (!take(";")) {
            const string &name = next();
            if (name[0] == '.' || name == ",")
                continue;
            const int count = take("<") ? int(number(next())) : 0;
            at += count > 0;
            for (int n = 0; n < std::max(count, 1); n++) {
                const string each = count ? name + std::to_string(n) : name;
                auto [entry, fresh] = registers.emplace(each, made.registers);
                made.registers += fresh;
                hidden.emplace_back(each, entry->second);
                entry->second = made.registers++;
            }
        }
    }

    void block(bool inner) {
        std::vector<std::pair<string, int>> hidden;
        while (!take("}")) {
            const string &word = peek();
            if (take("{"))
                block(true);
            else if (word == ".reg" && inner)
                hide(hidden);
            else if (word == ".shared" || word == ".local" || word == ".param")
                declare(next()), skip_statement();
            else if (word == ".reg" || word == ".pragma")
                skip_statement();
            else if (tokens.at(at + 1) == ":")
                label();
            else
                statement();
        }
        for (auto &[name, outer] : hidden)
            registers[name] = outer;
    }

    void body() {
        block(false);
        for (auto &[where, name] : jumps) {
            made.code[where].target = labels.at(name);
            for (const string &entry : tables[name])
                made.code[where].targets.push_back(labels.at(entry));
        }
        jumps.clear(), labels.clear(), tables.clear(), registers.clear();
    }

    /* A prototype has given the parameters their places, so the definition's names are moved there. */
    void define(bool entry) {
        function fresh;
        current = &fresh;
        fresh.results = entry ? std::vector<variable>() : declare_list(false);
        const string name = next();
        fresh.parameters = declare_list(entry);
        fresh.owner = &made, fresh.entry = entry, fresh.return_register = made.registers++;
        current = &made.functions.emplace(name, fresh).first->second;
        for (auto &[_, known] : variables)
            for (auto list : {&function::parameters, &function::results})
                for (size_t n = 0; n < (fresh.*list).size() && !entry; n++)
                    known = known.address == (fresh.*list)[n].address ? (current->*list)[n] : known;
        while (peek() != "{" && peek() != ";")
            if (next() == ".maxntid")
                for (current->most_threads = int(number(next())); take(",");)
                    current->most_threads *= int(number(next()));
        if (next() == "{") {
            current->start = int(made.code.size());
            current->defined = true;
            body();
        }
        current = nullptr;
    }

    void all() {
        while (at < tokens.size()) {
            const string &word = next();
            if (word == ".version")
                made.version = int(10 * atof(next().c_str()) + 0.5);
            else if (word == ".target")
                made.target = atoi(next().c_str() + 3);
            else if (word == ".entry" || word == ".func")
                define(word == ".entry");
            else if (word == ".global" || word == ".const" || word == ".shared")
                declare(word), skip_statement();
        }
        for (auto &[where, name] : calls) {
            if (!made.functions.at(name).defined)
                throw refusal{CUDA_ERROR_INVALID_PTX, name + " is not defined"};
            made.code[where].target = made.functions[name].start;
        }
    }
};

} // namespace

std::unique_ptr<module> parse(const char *ptx, int device) {
    auto made = std::make_unique<module>();
    made->device = device;
    parser reader{split(ptx), 0, *made};
    try {
        reader.all();
    } catch (const std::out_of_range &) {
        throw refusal{CUDA_ERROR_INVALID_PTX, "an unknown name at " + reader.tokens[reader.at - 1]};
    }
    return made;
}
