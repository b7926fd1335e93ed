<?xml version="1.0" encoding="windows-1252"?>
<XnaContent>
  <!-- Cuts -->
  <Asset Type="Pipeline.AnimationDefinition">
    <OriginalClipName>Walk</OriginalClipName>
    <OriginalFrameCount>100</OriginalFrameCount>
    <ClipParts>
      <Item><ClipName>Ready</ClipName><StartFrame>0</StartFrame><EndFrame>50</EndFrame></Item>
      <Item>
        <ClipName><![CDATA[Fire]]> &amp; go</ClipName>
        <StartFrame>51</StartFrame> <!-- first -->
        <EndFrame>99</EndFrame>
        <Events>
          <Item><Name>Flash</Name><Keyframe>70</Keyframe></Item>
        </Events>
      </Item>
    </ClipParts>
  </Asset>
</XnaContent>
