-- A page is rendered away from where it was written. This finds its links and images again, and draws its
-- figures as images for formats that run no scripts.
local html = quarto.doc.is_format("html")
local offset = quarto.project.offset or "."
local root = os.getenv("SYNERGY_STUDY") or quarto.project.directory

local function exists(path)
  local file = io.open(path)
  return file and file:close()
end

-- Any page links to any other as NAME.ipynb.
local function link(element)
  local name, anchor = element.target:match("^([^/:#]+)%.ipynb(.*)$")
  if not name then return nil end
  local page = (name == "index" and "/" or "/pages/") .. name
  if not (html and exists(root .. page .. ".ipynb")) then return element.content end
  element.target = page .. ".html" .. anchor
  return element
end

-- A notebook's image is named from notebooks/ or from site/. Other formats take it in, wherever they are built.
local function moved(source)
  if not quarto.doc.input_file:match("%.ipynb$") then return source end
  local name = source:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end)
  for _, folder in ipairs({ "/notebooks/", "/site/" }) do
    if exists(root .. folder .. name) then
      if html then return offset .. folder .. source end
      local kind, contents = pandoc.mediabag.fetch(root .. folder .. name)
      local kept = pandoc.utils.sha1(contents) .. name:match("%.%w+$")
      pandoc.mediabag.insert(kept, kind, contents)
      return kept
    end
  end
  return source
end

local function image(element)
  element.src = moved(element.src)
  return element
end

local function raw_image(element)
  local before, source, after = element.text:match("^(<img[^>]- src=[\"'])([^\"']+)(.*)$")
  if not source then return nil end
  if html then
    element.text = before .. moved(source) .. after
    return element
  end
  local picture = pandoc.Image({}, moved(source))
  return element.tag == "RawBlock" and pandoc.Para(picture) or picture
end

-- A heading that a cell prints opens a section of the page, with its place in the contents.
local function open_cell(div)
  local is_cell = div.classes:includes("cell") or div.classes:includes("cell-output")
  local heading = is_cell and div.content:find_if(function(block) return block.tag == "Header" end)
  return heading and div.content or nil
end

local function draw_figures(document)
  local folder = pandoc.path.split_extension(quarto.doc.input_file) .. "_files"
  local extension, jobs, count = quarto.doc.is_format("latex") and "pdf" or "svg", {}, 0
  document = document:walk({
    Div = function(div)
      if not div.classes:includes("plot") then return nil end
      count = count + 1
      local path = ("%s/figure-%d.%s"):format(folder, count, extension)
      jobs[path] = div.content[1].text
      local source = pandoc.path.make_relative(path, pandoc.path.directory(folder))
      return pandoc.Para(pandoc.Image({}, source))
    end,
  })
  if count > 0 then
    pandoc.system.make_directory(folder, true)
    pandoc.pipe("synergy", { "site", "--step", "draw" }, pandoc.json.encode({ root, jobs }))
  end
  return document
end

-- LaTeX's text font lacks these signs, and would leave them out.
local function signs_as_maths(word)
  if not quarto.doc.is_format("latex") then return nil end
  local parts = pandoc.Inlines({})
  for letter in word.text:gmatch(utf8.charpattern) do
    parts:insert(("βγεμπρφΔ∞≥≤✓"):find(letter, 1, true) and pandoc.Math("InlineMath", letter) or pandoc.Str(letter))
  end
  return parts
end

-- On paper, each figure and table has a number, which opens its caption.
local counts = { Figure = 0, Table = 0 }

local function numbered(div, kind)
  counts[kind] = counts[kind] + 1
  if not (div.content[1] and div.content[1].tag == "Para") then div.content:insert(1, pandoc.Para({})) end
  local caption = div.content[1]
  caption.content = pandoc.Inlines({ pandoc.Strong(("%s %d."):format(kind, counts[kind])), pandoc.Space() }) .. caption.content
  if kind == "Table" and quarto.doc.is_format("typst") then
    div.content:insert(1, pandoc.RawBlock("typst", "#block(sticky: true)["))
    div.content:insert(3, pandoc.RawBlock("typst", "]"))
  end
  return div
end

-- On paper, an anchor has no use, a table's columns take the width that they need, and the data card is prose.
local on_paper = {
  Str = signs_as_maths,
  Span = function(span) return (#span.content == 0 or span.classes:includes("on-screen")) and {} or nil end,
  Table = function(grid)
    if not quarto.doc.is_format("typst") then return nil end
    grid.colspecs = grid.colspecs:map(function(column) return { column[1] } end)
    return grid
  end,
  Div = function(div)
    if div.classes:includes("downloads") then return {} end
    -- Typst would begin a block on the figure's page, and then set the caption in it on the next.
    if div.classes:includes("cell-output-markdown") then return div.content end
    if div.classes:includes("caption") then return numbered(div, "Figure").content end
    if div.classes:includes("synergy-table") then return numbered(div, "Table") end
    if not div.classes:includes("data-card") then return nil end
    local card = pandoc.read(div.content[1].text, "html").blocks
    return card:walk({ Header = function(header) return pandoc.Para(pandoc.Strong(header.content)) end })
  end,
  Pandoc = draw_figures,
}

-- Quarto's own filters walk a page dozens of times. A table's cells and a gallery need none of them, and are
-- passed over once they are HTML.
local function written(div)
  local is_table = div.classes:includes("scroll") and div.attributes.tabindex
  if not (is_table or div.classes:includes("gallery")) then return nil end
  local options = { html_math_method = PANDOC_WRITER_OPTIONS.html_math_method, wrap_text = "none" }
  return pandoc.RawBlock("html", pandoc.write(pandoc.Pandoc({ div }), "html", options))
end

return {
  { Link = link, Image = image, RawInline = raw_image, RawBlock = raw_image, Div = open_cell },
  html and { Div = written } or on_paper,
}
